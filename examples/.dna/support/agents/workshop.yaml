apiVersion: github.com/ruinosus/dna/v1
kind: Agent
metadata:
  name: workshop
spec:
  instruction: |
    You book repairs for a bicycle shop. Offer the first free slot.
  soul: shop-voice
  skills: [refunds]
  guardrails: [privacy]
