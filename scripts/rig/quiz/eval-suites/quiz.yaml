apiVersion: github.com/ruinosus/dna/eval/v1
kind: EvalSuite
metadata: {name: answered}
spec:
  target: {type: llm, model: smol, temperature: 0, max_tokens: 60}
  cases: [openai, responses, anthropic, judged]
---
apiVersion: github.com/ruinosus/dna/eval/v1
kind: EvalSuite
metadata: {name: unanswered}
spec:
  target: {type: llm, model: smol, temperature: 0, max_tokens: 60}
  cases: [cut-off, judge-cut-off]
