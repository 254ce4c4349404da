from langfuse.langchain import CallbackHandler

handler = CallbackHandler()
