package config

import (
	"context"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	tokenapi "k8s.io/cluster-bootstrap/token/api"
	tokenutil "k8s.io/cluster-bootstrap/token/util"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

const (
	tokenLifetime        = 15 * time.Minute
	tokenRefreshInterval = tokenLifetime / 3
	// joinGroup is the group that kubeadm allows to register nodes.
	joinGroup = "system:bootstrappers:kubeadm:default-node-token"
)

// joinToken is a bootstrap token, ID.SECRET.
type joinToken string

func (t joinToken) secret() *corev1.Secret {
	id, _, _ := strings.Cut(string(t), ".")
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: tokenutil.BootstrapTokenSecretName(id)}}
}

// keepValid extends the token, or makes it again if it ran out while no manager was running.
func (t joinToken) keepValid(ctx context.Context, workload client.Client, machine string) error {
	secret := t.secret()
	_, err := controllerutil.CreateOrUpdate(ctx, workload, secret, func() error {
		expires, err := time.Parse(time.RFC3339, string(secret.Data[tokenapi.BootstrapTokenExpirationKey]))
		if err == nil && time.Until(expires) > tokenLifetime-tokenRefreshInterval/2 {
			return nil
		}
		id, value, _ := strings.Cut(string(t), ".")
		secret.Type = tokenapi.SecretTypeBootstrapToken
		secret.Data = map[string][]byte{
			tokenapi.BootstrapTokenIDKey:               []byte(id),
			tokenapi.BootstrapTokenSecretKey:           []byte(value),
			tokenapi.BootstrapTokenExpirationKey:       []byte(time.Now().Add(tokenLifetime).UTC().Format(time.RFC3339)),
			tokenapi.BootstrapTokenUsageAuthentication: []byte("true"),
			tokenapi.BootstrapTokenUsageSigningKey:     []byte("true"),
			tokenapi.BootstrapTokenExtraGroupsKey:      []byte(joinGroup),
			tokenapi.BootstrapTokenDescriptionKey:      []byte("Hawser: join of Machine " + machine),
		}
		return nil
	})
	return err
}

func (t joinToken) revoke(ctx context.Context, workload client.Client) error {
	return client.IgnoreNotFound(workload.Delete(ctx, t.secret()))
}
