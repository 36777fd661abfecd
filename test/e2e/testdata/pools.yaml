# Two more pools for the cluster "demo": one that joins by HawserConfig, and one by KubeadmConfig.
apiVersion: v1
kind: Secret
metadata: {name: licence}
type: bootstrap.cluster.x-k8s.io/hawser-file
stringData: {key: marker-licence-key}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: HawserConfigTemplate
metadata: {name: tuned}
spec:
  template:
    spec:
      files:
        - path: /etc/tuned/note
          content: "{{ as written }} $HOME 'quoted'\n"
        - path: /etc/tuned/licence
          contentFrom: {name: licence, key: key}
      kubelet:
        config: {maxPods: 42}
        extraArgs: [{name: v, value: "2"}]
      nodeLabels: {tier: gold, node-role.kubernetes.io/storage: ""}
      taints: [{key: dedicated, value: storage, effect: NoSchedule}]
      beforeJoin:
        - name: flaky
          run: echo try >>/run/steps; [ "$(grep -c try /run/steps)" -ge 3 ]
          retries: 2
        - name: hanging
          run: echo hang >>/run/steps; sleep 600
          timeoutSeconds: 1
          ignoreError: true
      afterJoin:
        - name: after
          run: test -e /etc/kubernetes/kubelet.conf; echo joined >>/run/steps
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: HawserMachineTemplate
metadata: {name: tuned}
spec:
  template:
    spec:
      hostSelector: {matchLabels: {pool: tuned}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: tuned}
spec:
  clusterName: demo
  replicas: 1
  selector: {}
  template:
    spec:
      clusterName: demo
      version: v1.34.3
      bootstrap:
        configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: HawserConfigTemplate, name: tuned}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: HawserMachineTemplate, name: tuned}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: stock}
spec:
  template:
    spec:
      bootCommands: [echo boot >>/run/steps]
      files:
        - path: /etc/stock/name
          content: "{{ ds.meta_data.hostname }}"
        - path: /etc/stock/packed
          encoding: base64
          content: dW5wYWNrZWQK
      users:
        - {name: auditor, sudo: "ALL=(ALL) NOPASSWD:ALL"}
      mounts:
        - [/srv/images, /var/lib/containerd, none, bind]
      preKubeadmCommands: [echo pre >>/run/steps]
      postKubeadmCommands: [echo post >>/run/steps]
      joinConfiguration:
        nodeRegistration:
          name: "{{ ds.meta_data.hostname }}"
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: HawserMachineTemplate
metadata: {name: stock}
spec:
  template:
    spec:
      hostSelector: {matchLabels: {pool: stock}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: stock}
spec:
  clusterName: demo
  replicas: 1
  selector: {}
  template:
    spec:
      clusterName: demo
      version: v1.34.3
      bootstrap:
        configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: stock}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: HawserMachineTemplate, name: stock}
