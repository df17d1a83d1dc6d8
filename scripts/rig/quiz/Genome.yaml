apiVersion: github.com/ruinosus/dna/v1
kind: Genome
metadata: {name: quiz}
spec: {default_agent: tutor}
