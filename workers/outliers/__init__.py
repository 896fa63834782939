"""How unlike the training set a picture is: map, density and Gram matrices."""
