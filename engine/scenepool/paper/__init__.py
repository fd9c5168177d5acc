"""The method of Kordumova et al. (2016) as published: an ImageNet softmax, word vectors and EdgeBoxes."""
