title: Genkit
package: genkit
note: Run each turn in a flow that takes the prompt and returns the answer. The flow is the run.
