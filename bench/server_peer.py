"""What people usually write: FastAPI around sentence-transformers. bench/server.py starts it."""

import json
import socket
import sys

import torch
import uvicorn
from fastapi import FastAPI
from sentence_transformers import SentenceTransformer


def main() -> None:
    encoder, layers, threads = sys.argv[1:]
    torch.set_num_threads(int(threads))
    cut = {"num_hidden_layers": int(layers)}
    model = SentenceTransformer(encoder, device="cpu", config_kwargs=cut)

    def predict(question: dict[str, str]) -> list[dict[str, float]]:
        return [{"probability": float(model.encode("query: " + question["inputs"])[0])}]

    app = FastAPI()
    app.post("/predict")(predict)
    listener = socket.create_server(("127.0.0.1", 0))
    print(json.dumps({"url": f"http://127.0.0.1:{listener.getsockname()[1]}"}), flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


if __name__ == "__main__":
    main()
