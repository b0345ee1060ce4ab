"""Makes the calls that stdin lists over one connection, and prints each distinct status and body."""

import json
import sys
from http.client import HTTPConnection

port, method, paths, body, headers = json.load(sys.stdin)
connection, answers = HTTPConnection("127.0.0.1", port), set()
for path in paths:
    connection.request(method, path, body and json.dumps(body).encode(), headers)
    response = connection.getresponse()
    answers.add((response.status, response.read().decode()))
print(json.dumps([[status, json.loads(text)] for status, text in answers]))
