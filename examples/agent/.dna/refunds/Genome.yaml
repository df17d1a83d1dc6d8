apiVersion: github.com/ruinosus/dna/v1
kind: Genome
metadata:
  name: refunds
spec:
  default_agent: clerk
