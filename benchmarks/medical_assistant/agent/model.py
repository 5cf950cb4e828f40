"""The one model that all nodes share. Each call says which node made it."""

import openai

from .settings import Settings

ROOT = "supervisor"


class ModelFailed(Exception):
    pass


class Model:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._client = openai.AsyncOpenAI(base_url=settings.base_url, api_key=settings.key)

    async def ask(self, node: str, role: str, text: str) -> str:
        settings = self._settings
        tags = {"bf.agent_id": node, "bf.span_kind": "chat"} | ({} if node == ROOT else {"bf.parent_agent_id": ROOT})
        try:
            reply = await self._client.chat.completions.create(
                model=settings.model,
                messages=[{"role": "system", "content": role}, {"role": "user", "content": text}],
                metadata=tags if settings.tagged else openai.omit,
            )
            return (reply.choices[0].message.content or "").strip()
        except openai.OpenAIError as error:
            raise ModelFailed(f"{node}'s model call failed: {str(error).replace(settings.key, '***'):.500}") from None
        except (AttributeError, LookupError, TypeError, ValueError):
            raise ModelFailed(f"{node}'s model call got no chat completion; check OPENAI_BASE_URL") from None
