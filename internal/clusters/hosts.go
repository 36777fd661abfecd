package clusters

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/hawser-sh/cluster-api-provider-hawser/api/v1beta1"
	"github.com/hawser-sh/cluster-api-provider-hawser/internal/access"
	"github.com/hawser-sh/cluster-api-provider-hawser/internal/inventory"
	"github.com/hawser-sh/cluster-api-provider-hawser/internal/problem"
)

const parallelWrites = 8

// Entry is a host of an inventory as API objects.
type Entry struct {
	Host *infrav1.HawserHost
	// Secret is nil for a host that is to be left as it is stored.
	Secret *corev1.Secret
	// Stored is the host as the API has it now, or nil.
	Stored *infrav1.HawserHost
}

// Entries lays an inventory over the hosts that the API has. A claim and a pinned key are kept.
func (v *View) Entries(listed []inventory.Host, policy infrav1.HostKeyPolicy) ([]Entry, error) {
	var entries []Entry
	for _, from := range listed {
		entry := Entry{Stored: v.Host(from.Name), Host: &infrav1.HawserHost{ObjectMeta: metav1.ObjectMeta{Namespace: v.Key.Namespace, Name: from.Name}}}
		port := int32(from.Port) //nolint:gosec // The inventory has checked its range.
		if stored := entry.Stored; stored != nil {
			entry.Host = stored.DeepCopy()
			moved := stored.Spec.Address != from.Address || stored.Spec.Port != port
			if claim := stored.Spec.Claim; moved && claim != nil && claim.Cluster != v.Key.Name {
				return nil, problem.New(ReasonInvalidRequest, "Give the host another name in the inventory.",
					"the name %s belongs to the host at %s, in cluster %s", from.Name, stored.Spec.Address, claim.Cluster)
			} else if moved && claim == nil {
				entry.Host.Spec.HostKeys = nil // The name now stands for another machine.
			}
		}
		host, spec := entry.Host, &entry.Host.Spec
		spec.Address, spec.Port, spec.User, spec.NodeAddress = from.Address, port, from.User, from.NodeAddress
		spec.Role, spec.HostKeyPolicy, spec.CredentialsRef.Name = infrav1.Role(from.Role), policy, from.Name+"-login"
		if from.HostKey != "" {
			spec.HostKeys = []string{from.HostKey}
		}
		metav1.SetMetaDataLabel(&host.ObjectMeta, InventoryLabel(v.Key.Name), "true")
		maps.Copy(host.Labels, from.Labels)
		entry.Secret = &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: host.Namespace, Name: spec.CredentialsRef.Name},
			Type:       infrav1.LoginSecretType,
			Data:       access.SecretData(from.Credentials),
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// UseEntries makes them a draft's hosts. A free host that the inventory no longer lists is no longer the cluster's to take.
func (v *View) UseEntries(entries []Entry) {
	listed := map[string]bool{}
	var hosts []infrav1.HawserHost
	for _, entry := range entries {
		listed[entry.Host.Name], hosts = true, append(hosts, *entry.Host)
	}
	for _, host := range v.Hosts {
		if !listed[host.Name] && host.Spec.Claim != nil && host.Spec.Claim.Cluster == v.Key.Name {
			hosts = append(hosts, host)
		}
	}
	v.Hosts = hosts
}

// SaveEntries writes hosts and their Secrets, and takes the cluster's label off the free hosts that are not among them.
func (v *View) SaveEntries(ctx context.Context, c client.Client, entries []Entry) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelWrites)
	for _, entry := range entries {
		group.Go(func() error {
			if err := entry.save(ctx, c); err != nil {
				return fmt.Errorf("save host %s: %w", entry.Host.Name, err)
			}
			return nil
		})
	}
	label := InventoryLabel(v.Key.Name)
	for _, host := range v.Hosts {
		if host.Labels[label] != "" && (host.Spec.Claim == nil || host.Spec.Claim.Cluster != v.Key.Name) &&
			!slices.ContainsFunc(entries, func(entry Entry) bool { return entry.Host.Name == host.Name }) {
			group.Go(func() error {
				return client.IgnoreNotFound(c.Patch(ctx, &host, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"labels":{%q:null}}}`, label))))
			})
		}
	}
	return group.Wait()
}

// save writes the Secret first, so that the host is never without it, and then makes the host its owner.
func (e Entry) save(ctx context.Context, c client.Client) error {
	if e.Secret == nil {
		return nil
	}
	secret, host := e.Secret.DeepCopy(), e.Host.DeepCopy()
	if _, err := controllerutil.CreateOrUpdate(ctx, c, secret, func() error {
		secret.Type, secret.Data = e.Secret.Type, e.Secret.Data
		return nil
	}); err != nil {
		return err
	}
	var err error
	if e.Stored == nil {
		err = c.Create(ctx, host)
	} else {
		err = c.Patch(ctx, host, client.MergeFrom(e.Stored))
	}
	if err != nil || len(secret.OwnerReferences) > 0 {
		return err
	}
	return errors.Join(controllerutil.SetOwnerReference(host, secret, c.Scheme()), c.Update(ctx, secret))
}
