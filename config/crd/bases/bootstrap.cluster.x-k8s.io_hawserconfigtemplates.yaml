---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/v1beta2: v1beta1
  name: hawserconfigtemplates.bootstrap.cluster.x-k8s.io
spec:
  group: bootstrap.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    - hawser
    kind: HawserConfigTemplate
    listKind: HawserConfigTemplateList
    plural: hawserconfigtemplates
    singular: hawserconfigtemplate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.ownerReferences[0].name
      name: Owner
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: |-
          HawserConfigTemplate is the pattern from which a MachineSet makes HawserConfigs.
          A change applies to those that are made after it.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: spec holds the template.
            properties:
              template:
                description: template is what each HawserConfig starts from.
                properties:
                  metadata:
                    description: metadata holds the labels and annotations of each
                      HawserConfig.
                    minProperties: 1
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: |-
                          annotations is an unstructured key value map stored with a resource that may be
                          set by external tools to store and retrieve arbitrary metadata. They are not
                          queryable and should be preserved when modifying objects.
                          More info: http://kubernetes.io/docs/user-guide/annotations
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: |-
                          labels is a map of string keys and values that can be used to organize and categorize
                          (scope and select) objects. May match selectors of replication controllers
                          and services.
                          More info: http://kubernetes.io/docs/user-guide/labels
                        type: object
                    type: object
                  spec:
                    default: {}
                    description: spec is the spec of each HawserConfig.
                    properties:
                      afterJoin:
                        description: afterJoin steps run in order after kubeadm join.
                          The Machine is provisioned when the last has succeeded.
                        items:
                          description: Step is a script that runs as root on the host.
                            Cleaning the host does not undo it.
                          properties:
                            ignoreError:
                              description: ignoreError goes on to the next step when
                                every attempt has failed.
                              type: boolean
                            name:
                              description: name stands for the step in progress and
                                failures.
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                            retries:
                              description: retries is how many more attempts follow
                                a failed one.
                              format: int32
                              maximum: 100
                              minimum: 0
                              type: integer
                            run:
                              description: run is a script for `sh -e`.
                              maxLength: 65536
                              minLength: 1
                              type: string
                            timeoutSeconds:
                              default: 300
                              description: timeoutSeconds ends an attempt that runs
                                longer.
                              format: int32
                              maximum: 86400
                              minimum: 1
                              type: integer
                          required:
                          - name
                          - run
                          type: object
                        maxItems: 50
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      beforeJoin:
                        description: beforeJoin steps run in order before kubeadm
                          join.
                        items:
                          description: Step is a script that runs as root on the host.
                            Cleaning the host does not undo it.
                          properties:
                            ignoreError:
                              description: ignoreError goes on to the next step when
                                every attempt has failed.
                              type: boolean
                            name:
                              description: name stands for the step in progress and
                                failures.
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                            retries:
                              description: retries is how many more attempts follow
                                a failed one.
                              format: int32
                              maximum: 100
                              minimum: 0
                              type: integer
                            run:
                              description: run is a script for `sh -e`.
                              maxLength: 65536
                              minLength: 1
                              type: string
                            timeoutSeconds:
                              default: 300
                              description: timeoutSeconds ends an attempt that runs
                                longer.
                              format: int32
                              maximum: 86400
                              minimum: 1
                              type: integer
                          required:
                          - name
                          - run
                          type: object
                        maxItems: 50
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      files:
                        description: files are written before any step runs.
                        items:
                          description: File is a file to write on the host.
                          properties:
                            content:
                              description: 'content is written as it stands: nothing
                                in it is expanded.'
                              maxLength: 262144
                              type: string
                            contentFrom:
                              description: contentFrom takes the content from a Secret
                                of type bootstrap.cluster.x-k8s.io/hawser-file.
                              properties:
                                key:
                                  description: key is a key of the Secret's data.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                                name:
                                  description: name is the Secret's name.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            owner:
                              description: owner is USER or USER:GROUP. The default
                                is root.
                              maxLength: 129
                              pattern: ^[A-Za-z0-9_][A-Za-z0-9_.-]*(:[A-Za-z0-9_][A-Za-z0-9_.-]*)?$
                              type: string
                            path:
                              description: path is the file's absolute path. Missing
                                folders are made.
                              maxLength: 1024
                              pattern: ^/[^\x00\n]*[^/\x00\n]$
                              type: string
                            permissions:
                              description: permissions is the file's mode in octal.
                                The default is 0644, or 0600 with contentFrom.
                              maxLength: 4
                              pattern: ^0?[0-7]{3}$
                              type: string
                              x-kubernetes-validations:
                              - message: a mode of 000 is not supported; use 0400
                                rule: '!self.endsWith(''000'')'
                          required:
                          - path
                          type: object
                          x-kubernetes-validations:
                          - message: give content or contentFrom, not both
                            rule: '!(has(self.content) && has(self.contentFrom))'
                        maxItems: 200
                        type: array
                        x-kubernetes-list-map-keys:
                        - path
                        x-kubernetes-list-type: map
                      kubelet:
                        description: kubelet holds this node's own kubelet settings.
                        properties:
                          config:
                            description: config holds fields of KubeletConfiguration,
                              such as maxPods, that are merged over the cluster's.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          extraArgs:
                            description: extraArgs are added to kubelet's command
                              line.
                            items:
                              description: Argument is a flag of kubelet.
                              properties:
                                name:
                                  description: name is the flag's name, without dashes
                                    in front.
                                  maxLength: 128
                                  pattern: ^[a-z][a-z0-9-]*$
                                  type: string
                                  x-kubernetes-validations:
                                  - message: use nodeLabels
                                    rule: self != 'node-labels'
                                value:
                                  description: value is the flag's value. kubeadm
                                    cannot pass on spaces, quotes or backslashes;
                                    use config for such values.
                                  maxLength: 1024
                                  pattern: ^[^\s"'\\]*$
                                  type: string
                              required:
                              - name
                              - value
                              type: object
                            maxItems: 100
                            type: array
                            x-kubernetes-list-map-keys:
                            - name
                            x-kubernetes-list-type: map
                        type: object
                      nodeLabels:
                        additionalProperties:
                          description: LabelValue is the value of a label or a taint.
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                          type: string
                        description: |-
                          nodeLabels are put on the Node. kubelet registers with those that it may set, and Hawser adds the ones under
                          kubernetes.io and k8s.io just after the join.
                        maxProperties: 100
                        type: object
                        x-kubernetes-validations:
                        - message: each key must be a Kubernetes label key
                          rule: self.all(key, key.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                      taints:
                        description: taints are on the Node from the moment it registers.
                        items:
                          description: Taint keeps pods that do not tolerate it off
                            the Node.
                          properties:
                            effect:
                              description: effect is what happens to pods that do
                                not tolerate the taint.
                              enum:
                              - NoSchedule
                              - PreferNoSchedule
                              - NoExecute
                              type: string
                            key:
                              description: key has the form of a label key.
                              maxLength: 317
                              pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                              type: string
                            value:
                              description: value has the form of a label value.
                              maxLength: 63
                              pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                              type: string
                          required:
                          - effect
                          - key
                          type: object
                        maxItems: 100
                        type: array
                        x-kubernetes-list-map-keys:
                        - key
                        - effect
                        x-kubernetes-list-type: map
                    type: object
                type: object
            required:
            - template
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
