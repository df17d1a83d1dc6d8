apiVersion: dna-ci/v1
kind: Dataset
metadata:
  name: questions
spec:
  description: What customers ask most often.
  agent: support
  items:
  # Returns
  - name: return-window
    input: How long do I have to return a bike?
    expected: You can return a bike for 30 days after delivery.
    expected_facts: [30 days]
    tags: [returns]
    critical: true
  - name: refund-time
    input: When does the refund reach my card?
    expected_facts: [5 working days]
    tags: [returns]
  - name: opened-helmet
    input:
    - {role: user, content: I bought a helmet last week.}
    - {role: assistant, content: How can I help with it?}
    - {role: user, content: "The seal is broken. Will you take the helmet back?"}
    expected_facts: [cannot take back]
    tags: [returns]
  # Shipping
  - name: shipping-price
    input: What does standard shipping cost?
    expected: Standard shipping costs 9 euros.
    expected_facts: [9 euros]
    tags: [shipping, prices]
  - name: express
    input: How quickly do express orders arrive?
    expected_facts: [2 days]
    tags: [shipping]
  - name: abroad
    input: Do you send parcels abroad?
    expected_facts: [EU]
    tags: [shipping]
  # The workshop
  - name: frame-warranty
    input: Is there a warranty on the frame?
    expected_facts: [10 years]
    tags: [warranty]
  - name: battery
    input: For how long is the battery covered?
    expected_facts: [24 months]
    tags: [warranty]
  - name: flat-tyre
    input: What does it cost to have a flat tyre repaired?
    expected_facts: [15 euros]
    tags: [workshop, prices]
  - name: saturday
    input: Is the workshop open on Saturday?
    expected_facts: [4 pm]
    tags: [workshop]
  # No prompt answers this one yet.
  - name: rental
    input: Can I rent a tandem for the weekend?
    expected_facts: [40 euros]
    tags: [prices]
  - name: first-service
    input: Do I pay for the first service?
    expected: No, the first service is free.
    expected_facts: [free]
    status: draft
    drafted_by: model:scripted
  - name: test-ride
    input: |-
      I would like to try one of your city bikes before I decide, ideally on my way to work.

      Is a test ride possible, and what do I need to bring?
    expected: Yes. A test ride needs a photo ID.
    expected_facts: [photo ID]
    status: draft
    drafted_by: model:scripted
  - name: instalments
    input: Can I pay in instalments?
    expected: Yes, you can pay in 24 monthly instalments.
    expected_facts: [24 monthly instalments]
    status: draft
    drafted_by: model:scripted
