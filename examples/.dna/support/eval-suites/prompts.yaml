apiVersion: github.com/ruinosus/dna/eval/v1
kind: EvalSuite
metadata:
  name: prompts
spec:
  description: Every case in the scope
