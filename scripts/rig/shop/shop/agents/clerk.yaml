apiVersion: github.com/ruinosus/dna/v1
kind: Agent
metadata:
  name: clerk
spec:
  instruction: You are a polite clerk.
  skills:
  - refunds
