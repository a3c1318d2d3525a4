externalKinds:
  - Notebook.v1.example.com # Every default fits.
  - name: Sweep.v1.example.com
    podTemplates: {trial: spec.trialTemplate}
    activeCounts: [status.runningTrials]
    succeeded: [Converged]
    failed: [Diverged]
    selfDeletion: [spec.keepSeconds]
