apiVersion: github.com/ruinosus/dna/v1
kind: Genome
metadata:
  name: bike-shop
spec:
  default_agent: support
