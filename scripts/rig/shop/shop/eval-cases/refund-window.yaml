apiVersion: github.com/ruinosus/dna/eval/v1
kind: EvalCase
metadata:
  name: refund-window
spec:
  checks:
  - type: contains
    value: 30 days
