"""What each verb and the public API do, put together from the layers below."""
