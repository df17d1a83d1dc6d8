apiVersion: github.com/ruinosus/dna/v1
kind: Agent
metadata: {name: tutor}
spec: {instruction: You are a helpful tutor.}
