package cli

import (
	"context"
	"net/netip"

	"k8s.io/apimachinery/pkg/util/sets"

	infrav1 "github.com/hawser-sh/cluster-api-provider-hawser/api/v1beta1"
	"github.com/hawser-sh/cluster-api-provider-hawser/internal/access"
	"github.com/hawser-sh/cluster-api-provider-hawser/internal/clusters"
	"github.com/hawser-sh/cluster-api-provider-hawser/internal/preflight"
	"github.com/hawser-sh/cluster-api-provider-hawser/internal/problem"
	"github.com/hawser-sh/cluster-api-provider-hawser/pkg/ssh"
)

// findings are what the checks learnt about an inventory's hosts.
type findings struct {
	failed   map[string]bool
	networks []netip.Prefix
}

// checkHosts logs in to every host, also those in use: the inventory's login is about to replace the stored one.
func (u *up) checkHosts(ctx context.Context, entries []clusters.Entry) (findings, error) {
	var subjects []preflight.Subject
	for _, entry := range entries {
		if _, known := u.checked[entry.Host.Name]; !known || entry.Stored != nil {
			subjects = append(subjects, preflight.Subject{Host: entry.Host, Secret: entry.Secret})
		}
	}
	if len(subjects) > 0 {
		u.say("Checking %s", clusters.Count(len(subjects), "host"))
	}
	results := preflight.Run(ctx, subjects)
	if ctx.Err() != nil {
		return findings{}, ctx.Err()
	}
	for i, result := range results {
		u.checked[subjects[i].Host.Name] = result
	}

	found := findings{failed: map[string]bool{}}
	var failures []hostFailure
	for _, entry := range entries {
		name := entry.Host.Name
		if result := u.checked[name]; result.Err != nil {
			found.failed[name], failures = true, append(failures, hostFailure{name, problem.Describe(result.Err)})
		} else if entry.Host.Spec.Claim == nil {
			for _, address := range result.Survey.Facts.Addresses {
				found.networks = append(found.networks, address.Prefix)
			}
		}
	}
	if len(failures) > 0 && !u.skipFailedHosts {
		return found, &hostsError{failures, "No host was changed."}
	}
	printFailures(u.Err, "Warning", failures)
	// A login that did not work must not replace one that may.
	for i, entry := range entries {
		if u.checked[entry.Host.Name].Survey == nil && entry.Stored != nil {
			entries[i].Host, entries[i].Secret = entry.Stored, nil
		}
	}
	return found, nil
}

// pinKeys records the keys that were trusted on first use, and says so.
func (u *up) pinKeys(entries []clusters.Entry) {
	pinned := 0
	for _, entry := range entries {
		if key := u.checked[entry.Host.Name].HostKey; key != "" && len(entry.Host.Spec.HostKeys) == 0 {
			entry.Host.Spec.HostKeys = []string{key}
			if pinned++; pinned <= maxHostsShown {
				u.say("First contact with %s: pinning its host key %s", entry.Host.Name, ssh.Fingerprint(key))
			}
		}
	}
	if pinned > maxHostsShown {
		u.say("First contact with %d more hosts: pinning their host keys", pinned-maxHostsShown)
	}
}

// fetch gets what the hosts will need, so that a missing version or architecture stops the command before it changes any.
// A new source must serve the hosts that the cluster has too.
func (u *up) fetch(ctx context.Context, plan *upPlan) error {
	var hosts []*infrav1.HawserHost
	if current := plan.current.Infra; current != nil && current.Spec.Artifacts != plan.draft.Infra.Spec.Artifacts {
		hosts = plan.draft.Held()
	}
	for _, reservation := range plan.placed.Reserve {
		hosts = append(hosts, reservation.Host)
	}
	architectures := sets.New[string]()
	for _, host := range hosts {
		if survey := u.checked[host.Name].Survey; survey != nil {
			architectures.Insert(survey.Facts.Architecture)
		} else if host.Status.Facts != nil {
			architectures.Insert(host.Status.Facts.Architecture)
		}
	}
	if u.kubeconfig != "" || len(architectures) == 0 {
		return nil
	}
	store, err := u.store()
	if err != nil {
		return err
	}
	source, versions := access.ArtifactsFor(plan.draft.Infra, plan.draft.ControlPlane.Spec.Version)
	if source.Bundle == "" {
		u.say("Downloading Kubernetes %s", versions.Kubernetes)
	}
	for _, architecture := range sets.List(architectures) {
		if _, err := store.Node(ctx, source, versions, architecture); err != nil {
			return err
		}
	}
	return nil
}
