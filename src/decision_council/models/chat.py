"""Chat Completions models that accept a sparse reply. Slow to import, so `clients` does it late."""

from typing import Any

from openai.types.chat import ChatCompletion
from pydantic_ai.messages import ModelResponse
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.models.openrouter import OpenRouterModel


class Chat(OpenAIChatModel):
    def read(self, body: dict[str, Any]) -> ModelResponse:
        return self._process_response(ChatCompletion.construct(**body))

    def validate_completion(self, response: ChatCompletion) -> Any:
        # The library insists on fields that small servers leave out and that nothing here reads.
        response.id, response.object = response.id or "", "chat.completion"
        response.model = response.model or self.model_name
        for index, choice in enumerate(response.choices or []):
            choice.index = index
        if response.usage:
            for count in ("prompt_tokens", "completion_tokens", "total_tokens"):
                # 0 passes validation, and is read as unknown later.
                setattr(response.usage, count, getattr(response.usage, count, None) or 0)
        return super().validate_completion(response)


class RouterChat(Chat, OpenRouterModel):
    pass
