"""What the course model is: weights, quantisation, prompt template and settings."""

import hashlib
from dataclasses import dataclass
from typing import Any

CONTEXT_TOKENS = 4096
MAX_TOKENS = 256

# The imported weights come with no tool template, and Ollama's default repeat penalty
# corrupts figures: it turns 350000 into 35,000.
MODELFILE = (
    '''TEMPLATE """<|im_start|>system
{{ if .System }}{{ .System }}

{{ end }}{{ if .Tools }}You have access to the following tools:
<tools>[{{ range $i, $t := .Tools }}{{ if $i }}, {{ end }}{{ json $t }}{{ end }}]</tools>

To call tools, reply in exactly this format:
<tool_call>[{"name": "func_name", "arguments": {"argument": "value"}}]</tool_call>
When you have the facts, or no tool fits, answer the user in plain words.{{ end }}<|im_end|>
{{ range .Messages }}{{ if eq .Role "user" }}<|im_start|>user
{{ .Content }}<|im_end|>
{{ else if eq .Role "assistant" }}<|im_start|>assistant
{{ if .ToolCalls }}<tool_call>[{{ range $i, $c := .ToolCalls }}{{ if $i }}, {{ end }}'''
    """{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}]</tool_call>"""
    '''{{ else }}{{ .Content }}{{ end }}<|im_end|>
{{ else if eq .Role "tool" }}<|im_start|>user
<tool_response>{{ .Content }}</tool_response><|im_end|>
{{ end }}{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER repeat_penalty 1.0
'''
    f"PARAMETER num_ctx {CONTEXT_TOKENS}\n"
)


@dataclass(frozen=True)
class Recipe:
    name: str
    repository: str
    revision: str
    build_gb: float  # free disk that the build needs at its peak
    quantisation: str = "q8_0"

    @property
    def identity(self) -> str:
        """Changes whenever the model would answer differently, so old recordings stop matching."""
        template = hashlib.sha256(MODELFILE.encode()).hexdigest()[:8]
        return f"{self.revision[:8]}-{self.quantisation}-{template}"


COURSE = Recipe("smollm2-1.7b", "HuggingFaceTB/SmolLM2-1.7B-Instruct", "31b70e2e869a7173562077fd711b654946d38674", 14)
# Too small to call tools. It tries the download, build and server in seconds.
TINY = Recipe("smollm2-135m", "HuggingFaceTB/SmolLM2-135M-Instruct", "12fd25f77366fa6b3b4b768ec3050bf629380bac", 1.5)


def with_defaults(request: dict[str, Any], settings: dict[str, Any], endpoint: str = "") -> dict[str, Any]:
    """Fill in temperature 0, a seed and a token cap. A higher temperature gets no seed, so it really varies."""
    request = {"temperature": 0} | settings | {key: value for key, value in request.items() if value is not None}
    # Ollama ignores max_completion_tokens.
    cap = request.pop("max_completion_tokens", None) or request.get("max_tokens") or MAX_TOKENS
    if endpoint.endswith("/responses"):  # which has no seed
        return {"max_output_tokens": cap} | {k: v for k, v in request.items() if k not in ("seed", "max_tokens")}
    return ({"seed": 0} if request["temperature"] == 0 else {}) | request | {"max_tokens": cap}
