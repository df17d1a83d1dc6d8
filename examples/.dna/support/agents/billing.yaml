apiVersion: github.com/ruinosus/dna/v1
kind: Agent
metadata:
  name: billing
spec:
  instruction: |
    You answer billing questions for a bicycle shop.
  soul: shop-voice
  skills: [refunds]
  guardrails: [privacy]
