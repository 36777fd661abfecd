namespace: hawser-system
namePrefix: hawser-
labels:
  - pairs:
      cluster.x-k8s.io/provider: infrastructure-hawser
resources:
  - ../crd
  - ../rbac
  - ../manager
