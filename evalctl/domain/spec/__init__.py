"""The domain format as types. The schemas that editors use are generated from them."""
