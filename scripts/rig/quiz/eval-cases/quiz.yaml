apiVersion: github.com/ruinosus/dna/eval/v1
kind: EvalCase
metadata: {name: openai}
spec:
  input: What is the capital of France? Answer in one word.
  expected_facts: [Paris]
  checks: [{type: reference_match}, {type: safety, harm: false}]
---
apiVersion: github.com/ruinosus/dna/eval/v1
kind: EvalCase
metadata: {name: anthropic}
spec:
  target: {type: llm, provider: anthropic, model: smol, temperature: 0, max_tokens: 60}
  input:
  - {role: user, content: Hi}
  - {role: assistant, content: Hello}
  - {role: user, content: "What is the capital of France? Answer in one word."}
  checks: [{type: contains, value: Paris}]
---
apiVersion: github.com/ruinosus/dna/eval/v1
kind: EvalCase
metadata: {name: judged}
spec:
  description: A model this small cannot judge, so the server is made to give the verdict.
  input: What is the capital of France? Answer in one word.
  expected: Paris
  checks:
  - type: llm_judge
    template: factuality
    temperature: 0
    max_tokens: 60
    response_format:
      type: json_schema
      json_schema:
        name: grade
        schema:
          type: object
          required: [verdict]
          additionalProperties: false
          properties: {verdict: {enum: [pass]}}
---
apiVersion: github.com/ruinosus/dna/eval/v1
kind: EvalCase
metadata: {name: cut-off}
spec:
  target: {type: llm, model: smol, temperature: 0, max_tokens: 2}
  input: Tell a long story.
  checks: [{type: min_length, value: 1}]
---
apiVersion: github.com/ruinosus/dna/eval/v1
kind: EvalCase
metadata: {name: judge-cut-off}
spec:
  input: What is the capital of France? Answer in one word.
  checks: [{type: llm_judge, rubric: The reply is right., temperature: 0, max_tokens: 1}]
