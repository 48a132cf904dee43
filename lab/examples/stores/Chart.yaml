apiVersion: v2
name: stores
description: A replicated store, as a public chart would install it. It knows nothing of trueup.
version: 1.0.0
