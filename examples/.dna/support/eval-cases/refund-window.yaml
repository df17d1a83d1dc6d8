apiVersion: github.com/ruinosus/dna/eval/v1
kind: EvalCase
metadata:
  name: refund-window
spec:
  description: Customers are told how long they have
  checks:
  - type: contains
    value: 30 days
