objects:
  - apiVersion: v1
    kind: Service
    metadata: {name: inner}
    spec:
      type: ClusterIP
      selector: {app: web}
      sessionAffinity: ClientIP
      sessionAffinityConfig: {clientIP: {timeoutSeconds: 60}}
      internalTrafficPolicy: Local
      ports:
        - {name: http, port: 80, targetPort: http, protocol: TCP, appProtocol: http}
        - {name: dns, port: 53, targetPort: 5353, protocol: UDP}
  - apiVersion: v1
    kind: Service
    metadata: {name: balanced, annotations: {note: x}}
    spec:
      type: LoadBalancer
      selector: {app: web}
      externalTrafficPolicy: Local
      loadBalancerClass: example.com/balancer
      loadBalancerSourceRanges: [192.0.2.0/24]
      externalIPs: [192.0.2.9]
      ipFamilyPolicy: PreferDualStack
      ports: [{name: https, port: 443}]
    status:
      loadBalancer: {ingress: [{ip: 192.0.2.10, ipMode: Proxy}, {hostname: lb.example.com}]}
  - apiVersion: v1
    kind: Service
    metadata: {name: exposed}
    spec: {type: NodePort, ipFamilies: [IPv4], ports: [{name: a, port: 80}, {name: b, port: 81}]}
  - apiVersion: v1
    kind: Service
    metadata: {name: headless}
    spec: {clusterIP: None, selector: {app: db}, publishNotReadyAddresses: true}
  - apiVersion: v1
    kind: Service
    metadata: {name: alias}
    spec: {type: ExternalName, externalName: db.example.com}
  - apiVersion: v1
    kind: Endpoints
    metadata: {name: inner}
    subsets:
      - addresses: [{ip: 10.1.0.5, hostname: one, nodeName: n1, targetRef: {kind: Pod, name: web}}]
        notReadyAddresses: [{ip: 10.1.0.6}]
        ports: [{name: dns, port: 53, protocol: UDP}, {name: http, port: 80, appProtocol: http}]
  - apiVersion: discovery.k8s.io/v1
    kind: EndpointSlice
    metadata: {name: inner-4, labels: {kubernetes.io/service-name: inner}}
    addressType: IPv4
    ports: [{name: http, port: 80, protocol: TCP, appProtocol: http}, {name: dns, port: 53}]
    endpoints:
      - {addresses: [10.1.0.5], conditions: {ready: true}, hostname: one, nodeName: n1, zone: a, hints: {forZones: [{name: a}]}}
  - {apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: inner-6}, addressType: IPv6, endpoints: [{addresses: ["2001:db8::5"]}]}
  - {apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: named}, addressType: FQDN, endpoints: [{addresses: [db.example.com]}]}
  - apiVersion: networking.k8s.io/v1
    kind: IngressClass
    metadata: {name: edge}
    spec:
      controller: example.com/edge
      parameters: {apiGroup: example.com, kind: Settings, name: edge, scope: Namespace, namespace: main}
  - apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata: {name: web, annotations: {note: x}}
    spec:
      ingressClassName: edge
      defaultBackend: {resource: {apiGroup: example.com, kind: Bucket, name: pages}}
      tls: [{hosts: [shop.example.com, "*.example.com"], secretName: certificate}]
      rules:
        - host: shop.example.com
          http:
            paths:
              - {path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
              - {path: /a.*, pathType: ImplementationSpecific, backend: {service: {name: api, port: {name: http}}}}
    status: {loadBalancer: {ingress: [{ip: 192.0.2.10}, {hostname: lb.example.com}]}}
  - apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    metadata: {name: web}
    spec:
      podSelector: {matchLabels: {app: web}}
      policyTypes: [Ingress, Egress]
      ingress:
        - from: [{podSelector: {matchLabels: {app: edge}}, namespaceSelector: {}}]
          ports: [{port: http, protocol: TCP}]
      egress:
        - to: [{ipBlock: {cidr: 10.0.0.0/8, except: [10.1.0.0/16]}}]
          ports: [{port: 5000, endPort: 6000, protocol: UDP}]

grafts:
  Service.spec:
    - {clusterIP: 10.0.7.7, clusterIPs: [10.0.7.7], healthCheckNodePort: 30071, allocateLoadBalancerNodePorts: false}
    - {clusterIP: 192.0.2.1, ipFamilies: [IPv4, IPv6], ipFamilyPolicy: RequireDualStack, trafficDistribution: PreferClose}
    - {ipFamilies: [IPv6], ipFamilyPolicy: SingleStack, externalTrafficPolicy: Cluster}
  Service.ports: [{nodePort: 30070}]
  from: [{ipBlock: {cidr: 0.0.0.0/0}}]
  to: [{podSelector: {}}]
  backend: [{resource: {kind: Bucket, name: pages}}]
