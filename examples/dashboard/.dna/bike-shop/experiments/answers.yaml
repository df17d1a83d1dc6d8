apiVersion: dna-ci/v1
kind: Experiment
metadata:
  name: answers
spec:
  agent: support
  dataset: questions
  evaluators:
  - type: reference_match
  gate: {metric: pass_rate, threshold: 0.8}
  quality_bar: true
