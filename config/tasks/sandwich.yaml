# Each step has a short name, and words that can follow "do you" in a question.
name: sandwich
steps:
  - bread: take a slice of bread
  - toast: toast the bread
  - butter: spread butter
  - ham: add ham
  - cheese: add cheese
  - tomato: add tomato
  - lettuce: add lettuce
  - close: close the sandwich
