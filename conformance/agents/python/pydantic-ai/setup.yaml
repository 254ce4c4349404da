title: Pydantic AI
package: pydantic-ai-slim
