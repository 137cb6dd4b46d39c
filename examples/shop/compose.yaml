# The stock server, on loopback only. It loads each new version that nightly.sh publishes.
services:
  shop:
    image: tensorflow/serving:2.20.0
    environment:
      MODEL_NAME: shop
    ports:
      - 127.0.0.1:8500:8500 # gRPC
      - 127.0.0.1:8501:8501 # REST
    volumes:
      - ./serving/shop:/models/shop:ro
    restart: unless-stopped
