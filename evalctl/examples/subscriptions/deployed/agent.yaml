# How to start and reach app.py. Each copy of it gets a port, and a mock in place of the billing API.
start: [python3, app.py]
env: {PORT: $port, BILLING_URL: $world_url}
url: http://127.0.0.1:${port}/chat
request: {conversation_id: $session, text: $message}
reply: answer.text
