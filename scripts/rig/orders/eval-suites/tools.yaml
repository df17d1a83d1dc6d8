apiVersion: github.com/ruinosus/dna/eval/v1
kind: EvalSuite
metadata: {name: tools}
spec:
  target:
    type: llm
    model: smol
    temperature: 0
    max_tokens: 60
    tools:
    - name: find_order
      description: Gives the city where an order is now.
      parameters:
        type: object
        properties: {order: {type: integer, description: The number of the order}}
        required: [order]
