package management

import (
	"io"
	"log"
	"sync/atomic"

	"gopkg.in/natefinch/lumberjack.v2"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/textlogger"
	ctrl "sigs.k8s.io/controller-runtime"
)

const logMegabytes = 10

func (p *plane) logPath(name string) string { return p.State.Path("logs", name+".log") }

func (p *plane) logFile(name string) io.Writer {
	file := &lumberjack.Logger{Filename: p.logPath(name), MaxSize: logMegabytes, MaxBackups: 1}
	p.onStop(func() { _ = file.Close() })
	return file
}

// captureLogs sends all that the libraries say to a file.
func (p *plane) captureLogs() {
	file := new(p.logFile("controllers"))
	libraryLog.Store(file)
	p.onStop(func() { libraryLog.CompareAndSwap(file, nil) })
}

// SilenceLibraries keeps the libraries' logs off the terminal. Once a plane runs, they go to its state folder.
func SilenceLibraries() {
	logger := textlogger.NewLogger(textlogger.NewConfig(textlogger.Output(libraryWriter{})))
	klog.SetLogger(logger)
	ctrl.SetLogger(logger)
	log.SetOutput(libraryWriter{})
}

// libraryLog is global because the libraries' loggers are, and controller-runtime's can be set only once.
var libraryLog atomic.Pointer[io.Writer]

type libraryWriter struct{}

func (libraryWriter) Write(text []byte) (int, error) {
	if file := libraryLog.Load(); file != nil {
		return (*file).Write(text)
	}
	return len(text), nil
}
