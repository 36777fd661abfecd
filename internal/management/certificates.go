package management

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"

	"k8s.io/client-go/util/keyutil"
)

const (
	loopback = "127.0.0.1"
	// Certificates are made anew at each start, so this only has to outlast one `hawser serve`.
	certificateLifetime = 20 * 365 * 24 * time.Hour
)

type identity struct {
	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
}

// writeCertificates makes NAME.crt and NAME.key for every part. etcd has a CA of its own, so that no client of the API
// can go around it. The CAs' keys are never written.
func writeCertificates(folder string) error {
	for authority, leaves := range map[string][]string{"ca": {"apiserver", "admin", "webhook", "tokens"}, "etcd-ca": {"etcd"}} {
		ca, err := issue(folder, authority, nil)
		if err != nil {
			return err
		}
		for _, leaf := range leaves {
			if _, err := issue(folder, leaf, ca); err != nil {
				return err
			}
		}
	}
	return nil
}

// issue makes a CA when there is no signer.
func issue(folder, name string, signer *identity) (*identity, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "hawser-" + name},
		NotBefore:             time.Now().Add(-24 * time.Hour),
		NotAfter:              time.Now().Add(certificateLifetime),
		KeyUsage:              x509.KeyUsageDigitalSignature,
		BasicConstraintsValid: true,
	}
	if name == "admin" {
		template.Subject.Organization = []string{"system:masters"}
	}
	if signer == nil {
		template.IsCA, template.KeyUsage = true, x509.KeyUsageCertSign
		signer = &identity{template, key}
	} else {
		template.IPAddresses = []net.IP{net.ParseIP(loopback)}
		template.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}
		encoded, err := keyutil.MarshalPrivateKeyToPEM(key)
		if err := errors.Join(err, os.WriteFile(filepath.Join(folder, name+".key"), encoded, 0o600)); err != nil {
			return nil, err
		}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, signer.certificate, key.Public(), signer.key)
	if err != nil {
		return nil, err
	}
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, err
	}
	return &identity{certificate, key}, os.WriteFile(filepath.Join(folder, name+".crt"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600)
}
