title: LangGraph with Langfuse
package: langfuse
env:
  - LANGFUSE_BASE_URL=http://127.0.0.1:4318
  - LANGFUSE_PUBLIC_KEY=unused
  - LANGFUSE_SECRET_KEY=unused
