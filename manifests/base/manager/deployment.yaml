apiVersion: apps/v1
kind: Deployment
metadata:
  name: multidispatch
  labels:
    app.kubernetes.io/component: controller
spec:
  replicas: 2 # Both serve the webhook. One dispatches.
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: multidispatch
      app.kubernetes.io/component: controller
  template:
    metadata:
      labels:
        app.kubernetes.io/name: multidispatch
        app.kubernetes.io/component: controller
    spec:
      serviceAccountName: multidispatch
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: multidispatch
              app.kubernetes.io/component: controller
      containers:
        - name: controller
          image: multidispatch:dev
          args:
            - run
            - --config=/etc/multidispatch/settings.yaml
            - --leader-elect
          env:
            - name: MULTIDISPATCH_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            - name: MULTIDISPATCH_WEBHOOK_SERVICE
              value: multidispatch-webhook
          ports:
            - name: webhook
              containerPort: 9443
            - name: metrics
              containerPort: 8081
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            preStop: # Keeps answering until the Service has stopped sending requests here.
              sleep: {seconds: 5}
          resources:
            requests: {cpu: 200m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: settings
              mountPath: /etc/multidispatch
              readOnly: true
      volumes:
        - name: settings
          configMap:
            name: multidispatch-settings
