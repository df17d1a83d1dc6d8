apiVersion: github.com/ruinosus/dna/v1
kind: Genome
metadata:
  name: support
spec:
  default_agent: billing
