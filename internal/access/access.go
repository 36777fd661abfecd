// Package access turns a HawserHost and its Secret into a way in, and looks at the host behind it.
package access

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/hawser-sh/cluster-api-provider-hawser/api/v1beta1"
	"github.com/hawser-sh/cluster-api-provider-hawser/internal/problem"
	"github.com/hawser-sh/cluster-api-provider-hawser/pkg/ssh"
)

// LoginSecret reads a host's login Secret, and refuses a Secret of any other type.
func LoginSecret(ctx context.Context, reader client.Reader, host *infrav1.HawserHost) (*corev1.Secret, error) {
	secret := &corev1.Secret{}
	name := host.Spec.CredentialsRef.Name
	err := reader.Get(ctx, client.ObjectKey{Namespace: host.Namespace, Name: name}, secret)
	if apierrors.IsNotFound(err) || (err == nil && secret.Type != infrav1.LoginSecretType) {
		return nil, problem.New(infrav1.ReasonLoginSecretUnusable,
			fmt.Sprintf("Make it with: kubectl create secret generic %s --type %s --from-file %s=KEY-FILE", name, infrav1.LoginSecretType, infrav1.LoginPrivateKey),
			"namespace %s has no Secret %s of type %s", host.Namespace, name, infrav1.LoginSecretType)
	}
	return secret, err
}

// Target is where and how to log in to a host.
func Target(host *infrav1.HawserHost, secret *corev1.Secret) ssh.Target {
	return ssh.Target{
		Address:         host.Spec.Address,
		Port:            int(host.Spec.Port),
		User:            host.Spec.User,
		HostKeys:        host.Spec.HostKeys,
		TrustOnFirstUse: host.Spec.HostKeyPolicy != infrav1.HostKeyStrict,
		Credentials: ssh.Credentials{
			PrivateKey:   secret.Data[infrav1.LoginPrivateKey],
			Passphrase:   string(secret.Data[infrav1.LoginPassphrase]),
			Password:     string(secret.Data[infrav1.LoginPassword]),
			SudoPassword: string(secret.Data[infrav1.LoginSudoPassword]),
		},
	}
}

// SecretData is the content of a login Secret for some credentials.
func SecretData(credentials ssh.Credentials) map[string][]byte {
	data := map[string][]byte{}
	for key, value := range map[string][]byte{
		infrav1.LoginPrivateKey:   credentials.PrivateKey,
		infrav1.LoginPassphrase:   []byte(credentials.Passphrase),
		infrav1.LoginPassword:     []byte(credentials.Password),
		infrav1.LoginSudoPassword: []byte(credentials.SudoPassword),
	} {
		if len(value) > 0 {
			data[key] = value
		}
	}
	return data
}
