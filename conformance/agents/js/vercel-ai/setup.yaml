title: Vercel AI SDK
package: ai
