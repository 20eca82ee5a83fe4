"""Requests on a bare socket, for cases that leave one unfinished or unread."""

import http.client
import socket

from tests.harness import Reply


def connect(server):
    return socket.create_connection((server.host, server.port), timeout=60)


def begin_post(server, connection, length, route="plan"):
    head = f"POST /v1/lakes/default/{route} HTTP/1.1\r\nHost: {server.host}\r\nContent-Length: {length}\r\n\r\n"
    connection.sendall(head.encode())


def read_reply(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return Reply(response.status, response.headers, response.read())
