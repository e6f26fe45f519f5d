"""Errors in the shape that Google's APIs give them."""

_RPC = "type.googleapis.com/google.rpc."
REQUESTS_PER_MINUTE = "GenerateRequestsPerMinutePerProjectPerModel"
REQUESTS_PER_DAY = "GenerateRequestsPerDayPerProjectPerModel"
TOKENS_PER_MINUTE = "GenerateContentPaidTierInputTokensPerModelPerMinute"
FILE_STORAGE = "FileStorageBytesPerProject"


class Refusal(Exception):
    def __init__(self, code, status, message, details=()):
        super().__init__(message)
        self.code = code
        self.body = {"error": {"code": code, "message": message, "status": status}}
        if details:
            self.body["error"]["details"] = list(details)


def invalid(message):
    return Refusal(400, "INVALID_ARGUMENT", message)


def bad_key(key):
    # Gemini really does repeat the key in its debug details.
    details = [
        {"@type": _RPC + "ErrorInfo", "reason": "API_KEY_INVALID", "domain": "googleapis.com"},
        {"@type": _RPC + "DebugInfo", "detail": f"Invalid API key: {key}"},
    ]
    return Refusal(400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key.", details)


def unknown_model(model):
    message = (
        f"models/{model} is not found for API version v1, or is not supported for generateContent. "
        "Call ListModels to see the list of available models and their supported methods."
    )
    return Refusal(404, "NOT_FOUND", message)


def missing_file(file_id):
    message = f"You do not have permission to access the File {file_id} or it may not exist."
    return Refusal(403, "PERMISSION_DENIED", message)


def exhausted(quotas, delay_s):
    """`quotas` maps the id of each violated quota to its value. Gemini leaves out a value of zero."""
    violations = [
        {"quotaId": quota_id, **({"quotaValue": str(value)} if value else {})}
        for quota_id, value in quotas.items()
    ]
    details = [
        {"@type": _RPC + "QuotaFailure", "violations": violations},
        {"@type": _RPC + "RetryInfo", "retryDelay": f"{round(delay_s, 3)}s"},
    ]
    message = "You exceeded your current quota, please check your plan and billing details."
    for quota_id, value in quotas.items():
        message += f"\n* Quota exceeded for metric: {quota_id}, limit: {value}, model: gemini"
    return Refusal(429, "RESOURCE_EXHAUSTED", message, details)
