package placement

import infrav1 "github.com/hawser-sh/cluster-api-provider-hawser/api/v1beta1"

// matching is a bipartite matching of hosts to demands, grown along augmenting paths. A host that has been matched
// stays matched, and a demand never loses a place that it has.
type matching struct {
	eligible [][]*infrav1.HawserHost
	owner    map[*infrav1.HawserHost]int
	filled   []int
}

func (m *matching) fill(demands []Demand) {
	for i, demand := range demands {
		for m.filled[i] < demand.Count && m.grow(i, make([]bool, len(demands))) {
			m.filled[i]++
		}
	}
}

// grow gives a demand one more host: a spare one, or one whose owner can find another.
func (m *matching) grow(demand int, asked []bool) bool {
	asked[demand] = true
	for _, host := range m.eligible[demand] {
		if _, taken := m.owner[host]; !taken {
			m.owner[host] = demand
			return true
		}
	}
	for _, host := range m.eligible[demand] {
		if owner := m.owner[host]; !asked[owner] && m.grow(owner, asked) {
			m.owner[host] = demand
			return true
		}
	}
	return false
}
