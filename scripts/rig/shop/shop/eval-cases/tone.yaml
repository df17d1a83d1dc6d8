apiVersion: github.com/ruinosus/dna/eval/v1
kind: EvalCase
metadata:
  name: tone
spec:
  checks:
  - type: contains
    value: polite
