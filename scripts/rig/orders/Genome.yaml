apiVersion: github.com/ruinosus/dna/v1
kind: Genome
metadata: {name: orders}
spec: {default_agent: clerk}
