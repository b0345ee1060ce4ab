"""The `data` of each verb's envelope. These types are the source of `evalctl schema`."""
