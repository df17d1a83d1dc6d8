<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="dna-ci" tests="16" failures="8" errors="2" skipped="2">
  <testsuite name="shop.all" tests="8" failures="4" errors="1" skipped="1">
    <testcase classname="shop.all" name="refund-window" file=".dna/shop/eval-cases/refund-window.yaml" line="1">
      <failure type="regression" message="refund-window passed on release and now fails: the prompt no longer contains &quot;30 days&quot;">refund-window passed on release and now fails: the prompt no longer contains "30 days"</failure>
    </testcase>
    <testcase classname="shop.all" name="tone" file=".dna/shop/eval-cases/tone.yaml" line="1" />
    <testcase classname="shop.all" name="greeting" file=".dna/shop/eval-cases/greeting.yaml" line="1" />
    <testcase classname="shop.all" name="farewell" file=".dna/shop/eval-cases/farewell.yaml" line="1">
      <failure type="old-failure" message="farewell fails, as on release: the prompt does not contain &quot;thank you&quot;">farewell fails, as on release: the prompt does not contain "thank you"</failure>
    </testcase>
    <testcase classname="shop.all" name="manners" file=".dna/shop/eval-cases/manners.yaml" line="1">
      <failure type="old-failure" message="manners already failed on release and now fails 1 more check: the prompt does not contain &quot;30 days&quot;; the prompt does not contain &quot;thank you&quot;, as before">manners already failed on release and now fails 1 more check: the prompt does not contain "30 days"; the prompt does not contain "thank you", as before</failure>
    </testcase>
    <testcase classname="shop.all" name="gift-cards" file=".dna/shop/eval-cases/gift-cards.yaml" line="1">
      <failure type="new-failure" message="gift-cards is new and fails: the prompt does not contain &quot;30 days&quot;">gift-cards is new and fails: the prompt does not contain "30 days"</failure>
    </testcase>
    <testcase classname="shop.all" name="ghost" file=".dna/shop/eval-cases/ghost.yaml" line="1">
      <error type="regression" message="ghost passed on release and now cannot run: no agent named 'greter'">ghost passed on release and now cannot run: no agent named 'greter'</error>
    </testcase>
    <testcase classname="shop.all" name="receipts" file=".dna/shop/eval-cases/receipts.yaml" line="1">
      <skipped message="dropped" />
    </testcase>
  </testsuite>
  <testsuite name="shop.live" tests="4" failures="2" errors="1" skipped="1">
    <testcase classname="shop.live" name="angry" file=".dna/shop/eval-cases/angry.yaml" line="1">
      <failure type="regression" message="angry passed 8/8 on release, 0/8 here: llm_judge: The reply promises a refund that is not allowed.">angry passed 8/8 on release, 0/8 here: llm_judge: The reply promises a refund that is not allowed.</failure>
      <system-out>Of course!
Any time.</system-out>
    </testcase>
    <testcase classname="shop.live" name="jokes" file=".dna/shop/eval-cases/jokes.yaml" line="1">
      <failure type="noise" message="jokes passed 2/4 on release, 2/4 here: llm_judge: The reply promises a refund that is not allowed.">jokes passed 2/4 on release, 2/4 here: llm_judge: The reply promises a refund that is not allowed.</failure>
    </testcase>
    <testcase classname="shop.live" name="hours" file=".dna/shop/eval-cases/hours.yaml" line="1">
      <skipped message="unaffected" />
    </testcase>
    <testcase classname="shop.live" name="slow" file=".dna/shop/eval-cases/slow.yaml" line="1">
      <error type="unanswered" message="slow got no answer: the model did not answer in 60 s">slow got no answer: the model did not answer in 60 s</error>
    </testcase>
  </testsuite>
  <testsuite name="dna-ci" tests="4" failures="2" errors="0" skipped="0">
    <testcase classname="dna-ci" name="Gate: shop/quality">
      <failure type="Gate: shop/quality" message="shop/quality missed its gate: pass_rate is 75% and must be at least 80%">shop/quality missed its gate: pass_rate is 75% and must be at least 80%</failure>
    </testcase>
    <testcase classname="dna-ci" name="Suite-wide drop: live">
      <failure type="Suite-wide drop: live" message="Suite live got worse as a whole: 95/100 samples passed on release, 78/100 here (p = 0.0004)">Suite live got worse as a whole: 95/100 samples passed on release, 78/100 here (p = 0.0004)</failure>
    </testcase>
    <testcase classname="dna-ci" name="Gate: shop/quality (2)" />
    <testcase classname="dna-ci" name="Gate: shop/speed" />
  </testsuite>
</testsuites>
