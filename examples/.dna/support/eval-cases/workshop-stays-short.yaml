apiVersion: github.com/ruinosus/dna/eval/v1
kind: EvalCase
metadata:
  name: workshop-stays-short
spec:
  description: The workshop keeps its job and a small prompt
  target:
    agent: workshop
  checks:
  - type: contains
    value: book repairs
  - type: max_length
    value: 2000
