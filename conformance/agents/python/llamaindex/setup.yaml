title: LlamaIndex
package: llama-index-core
